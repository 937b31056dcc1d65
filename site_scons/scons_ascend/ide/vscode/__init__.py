"""The .vscode folder. Tasks and debug configurations whose names start with 'ascend: ' are ours."""
