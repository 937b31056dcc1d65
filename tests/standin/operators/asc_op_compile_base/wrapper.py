"""The source that each part compiles. It includes the user's kernel by its absolute path, and defines the entry."""

WRAPPER = """\
#undef __global__
#define __global__ inline
#include "{source}"
#undef __global__
#define __global__ __attribute__((cce_kernel))

{conditions}
extern "C" __global__ __aicore__ void auto_gen_{function}_kernel({parameters}) {{
    AscendC::SetSysWorkspaceForce(workspace);
    GM_ADDR user_workspace = AscendC::GetUserWorkspace(workspace);
    {function} TEMPLATE_ARGUMENTS({arguments}, user_workspace, tiling);
}}
"""
#: The tags of the records in an entry's metadata.
TYPE_TAG, RATIO_TAG = 1, 3


def text(request, source, function, kernel, parts):
    conditions = ""
    for part in parts:
        conditions += f"#if {condition_of(request, part)}\n"
        arguments = ", ".join(map(str, kernel.template_arguments.get(part.key, ())))
        conditions += f"#define TEMPLATE_ARGUMENTS {f'<{arguments}>' if arguments else ''}\n"
        conditions += metadata(part)
        if part.key in kernel.structs:
            conditions += in_section(f".ascendc_tiling.{kernel.structs[part.key]}", "uint64_t standin_struct_size")
            conditions += f" = sizeof({kernel.structs[part.key]});\n"
        if part is parts[0]:
            # So the images of two runs with --tiling_key cannot be linked together.
            conditions += "uint64_t g_opSystemRunCfg = 0;\n"
        conditions += "#endif\n"
    return WRAPPER.format(
        source=source,
        function=function,
        conditions=conditions,
        parameters=", ".join(f"GM_ADDR {name}" for name in parameter_names(request, parts)),
        arguments=", ".join(tensor_names(request)),
    )


def tensor_names(request):
    names = [f"{tensor['name']}_in__" for tensor in request.tensors("inputs")]
    return names + [f"{tensor['name']}_out_" for tensor in request.tensors("outputs")]


def parameter_names(request, parts):
    names = [*tensor_names(request), "workspace", "tiling"]
    if "c220" in request.cube_arch and any(part.type.is_mixed for part in parts):
        return ["ffts_addr", *names]
    return names


def condition_of(request, part):
    condition = f"TILING_KEY_VAR == {part.key}UL"
    if not request.vector_arch:
        return condition
    core_macro = "__DAV_VEC__" if part.arch == request.vector_arch else "__DAV_CUBE__"
    return f"{condition} && defined({core_macro})"


def metadata(part):
    """Each record is a tag, a length and four bytes."""
    halfwords = [TYPE_TAG, 4, part.type.number, 0]
    if part.type.is_mixed:
        halfwords += [RATIO_TAG, 4, part.type.cube_cores, part.type.vector_cores]
    declaration = in_section(f".ascend.meta.{part.symbol}", "uint16_t standin_metadata[]")
    return f"{declaration} = {{{', '.join(map(str, halfwords))}}};\n"


def in_section(section, variable):
    return f'__attribute__((used, section("{section}"))) static const {variable}'
