"""Has pyasc turn one @asc.jit function into Ascend C, and stops pyasc before it runs the device compiler.

pyasc_child.py runs this package in whichever interpreter has pyasc. So it imports nothing of scons_ascend, and its own
imports are relative. pyasc is imported inside the functions, because its environment variables must be set first.
"""
