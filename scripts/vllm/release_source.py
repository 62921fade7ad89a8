"""One release of vLLM as text. Nothing of it is imported, so any release can be read on any machine."""

import ast
import pathlib
import zipfile


class Release:
    def __init__(self, path):
        """`path` is a wheel, or the folder in which one is installed."""
        path = pathlib.Path(path)
        if path.is_dir():
            found = path.glob("vllm/**/*.py")
            self.files = {file.relative_to(path).as_posix(): file.read_text() for file in found}
        else:
            with zipfile.ZipFile(path) as wheel:
                self.files = {name: wheel.read(name).decode() for name in wheel.namelist() if name.endswith(".py")}
        self.minor = ast.literal_eval(self.assigned("vllm/_version.py", "__version_tuple__"))[1]

    def tree(self, name):
        return ast.parse(self.files.get(name, ""))

    def assigned(self, name, variable):
        """The last value that a module gives to one of its variables."""
        values = [node.value for node in self.tree(name).body if target_of(node) == variable]
        return values[-1]


def target_of(node):
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0])
    return ast.unparse(node.target) if isinstance(node, ast.AnnAssign) and node.value else None
