import os

__version__ = "0.1.0"

# The heads multiply small matrices. More threads would gain nothing, and spin while they wait.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
