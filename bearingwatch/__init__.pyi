# The public names. Type checkers read this list, and so does the lazy loader in __init__.py.

from .building import build as build
from .building import demo as demo
from .codegen.engine import diagnose_windows as diagnose_windows
from .codegen.generation import generate as generate
from .codegen.proof.prove import Proof as Proof
from .codegen.proof.prove import prove as prove
from .codegen.verification.evidence import Evidence as Evidence
from .codegen.verification.verify import verify as verify
from .common.errors import BearingwatchError as BearingwatchError
from .common.errors import InputError as InputError
from .common.errors import MissingToolError as MissingToolError
from .common.progress import Progress as Progress
from .diagnosis.output import write_csv as write_csv
from .diagnosis.series import Diagnosis as Diagnosis
from .diagnosis.series import RecordingsError as RecordingsError
from .diagnosis.series import diagnose as diagnose
from .diagnosis.series import diagnose_each as diagnose_each
from .papers.reproduction import mix as mix
from .papers.reproduction import reproduce as reproduce
from .report.diagnosis import write_diagnosis_report as write_diagnosis_report
from .runtime.model.file import load_model as load_model
from .runtime.model.file import model_hash as model_hash
from .runtime.model.file import save_model as save_model
from .runtime.model.history import Condition as Condition
from .runtime.model.history import History as History
from .runtime.model.model import Model as Model
from .runtime.model.monitor import Monitor as Monitor
from .runtime.model.verdicts import Reason as Reason
from .runtime.orders import Orders as Orders
from .runtime.recording import Recording as Recording
from .trainer.datasets import dataset as dataset
from .trainer.recipes.loading import load_recipe as load_recipe
from .trainer.recipes.loading import recipe_from as recipe_from
from .trainer.recordings.drafting import init as init
from .trainer.recordings.inspection import inspect as inspect
from .trainer.recordings.loading import load_recordings as load_recordings
from .trainer.recordings.streaming import stream_recording as stream_recording
from .trainer.simulation import simulate as simulate
from .trainer.training.compare import compare as compare
from .trainer.training.crossval import crossval as crossval
from .training import evaluate as evaluate
from .training import train as train

__version__: str
