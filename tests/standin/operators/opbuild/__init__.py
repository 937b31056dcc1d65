"""op_build. Its input is the description of operators that scons_ascend/operator/c_api.h lays down."""
