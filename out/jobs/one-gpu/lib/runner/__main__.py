import sys
from pathlib import Path

# Started as a folder, since PYTHONPATH would reach the programs that it starts.
sys.path[0] = str(Path(__file__).parent.parent)

from runner.commands import main

sys.exit(main(sys.argv[1:]))
