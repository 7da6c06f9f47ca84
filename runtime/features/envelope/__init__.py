"""The steps of the envelope stage: demodulation, the spectrum over shaft angle, and the search for lines."""
