"""The script that runs the package pyasc_translator, which lies beside it.

python pyasc_child.py SOURCE OUTPUT DEPFILE REQUEST_JSON IMPORT_FOLDER...
"""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, folder)
    translator = import_module("pyasc_translator.main")
    # Python may have listed the folder too. The other modules there must not hide those of pyasc or the user.
    sys.path[:] = [path for path in sys.path if path != folder]
    translator.main(*sys.argv[1:])
