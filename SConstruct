from SCons.Script import Environment

env = Environment(tools=["ascend"])
env.AscendProject("ascend.yaml")
