"""The tools that build operator packages, as an addition to a stand-in toolkit with the layout of CANN 9.

    opbuild               op_build, which turns a library of definitions into ops-info, API and proto sources
    fwk_modules           the generators, the installer's scripts and makeself
    asc_opc_tool          asc_opc's command line
    asc_op_compile_base   the compile of one binary, which adapters call
    include, native       the host API: the product's built-in subset, made to need the toolkit's libraries

Places, options, variables, file names, commands and exit statuses are those that the vendor's open-source tools of
CANN 9.1 showed with a recording compiler, their traps included. What the stand-in does not know, it refuses.

It differs in two ways that tests can see. The digests in staticKey are not the vendor's. The generated aclnn functions
link and load, and then fail: there is no NPU.
"""

from .layout import install

__all__ = ["install"]
