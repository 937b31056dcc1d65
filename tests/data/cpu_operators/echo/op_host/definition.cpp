#include "register/op_def_registry.h"

namespace ops {
class Echo : public OpDef {
public:
    explicit Echo(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_INT32});
        Input("sizes").ParamType(OPTIONAL).DataTypeList({ge::DT_INT64}).ValueDepend(OPTIONAL);
        Output("y").Follow("x");
        Output("seen").DataTypeList({ge::DT_INT64});
        Attr("count").Int(1);  // It is required, so the value is no default.
        Attr("axes").AttrType(OPTIONAL).ListInt({3, -4});
        Attr("mode").AttrType(OPTIONAL).String("plain");
        Attr("wide").AttrType(OPTIONAL).Bool(false);
        Attr("ratio").AttrType(OPTIONAL).Float(0.5f);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Echo);
}  // namespace ops
