from . import _ascend

add = _ascend.load("_ops").add
