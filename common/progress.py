"""How long jobs talk to whoever started them."""


class Progress:
    """Receives notes and steps, and ignores them. The command line's subclass shows them."""

    def note(self, message: str) -> None:
        """Something that the user should know, such as a recording being downsampled."""

    def step(self, task: str, done: int, total: int, detail: str = "") -> None:
        """`task` has finished `done` of its `total` steps."""


SILENT = Progress()


class NoteKeeper(Progress):
    """Keeps the notes that a run shows, each once, so that its result can repeat them."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            self._shown.note(message)

    def step(self, task: str, done: int, total: int, detail: str = "") -> None:
        self._shown.step(task, done, total, detail)
