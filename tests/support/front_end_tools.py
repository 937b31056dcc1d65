"""Shell scripts that stand for the closed tools behind the front ends."""

# The stand-in compiler reads no IR. This one compiles it with LLVM 15, and relabels the object as the stand-in does.
IR_COMPILER = """
[[ " $* " == *" -x ir "* ]] || exec "{compiler}" "$@"
echo "$*" >> ir.log
while [[ $1 != ir ]]; do shift; done
"{llc}" -opaque-pointers -filetype=obj "$2" -o "$4" || exit
exec "{python}" -c 'import sys; file = open(sys.argv[1], "r+b"); file.seek(18); file.write(bytes([0x29, 0x10]))' "$4"
"""

# Keeps the lowered module, and has the stand-in toolkit build an empty function for each entry in it.
HIVMC = r"""
[[ $1 == --version ]] && echo "hivmc 0.2.0 (0123456789ab 2026-07-29)" && exit
echo "${0##*/} $*" >> hivmc.log
module=$1
cp "$module" lowered.mlir
while [[ $1 != -o ]]; do shift; done
[[ $MODE == idle ]] && exit
tools=$ASCEND_HOME_PATH/bin
sed -nE 's/.*func.func @(\w+).*hacc.entry.*/extern "C" __global__ void \1() {}/p' "$module" > "$2.cpp"
"$tools/bisheng" -c -x cce "$2.cpp" --cce-aicore-arch=dav-c220-vec --cce-aicore-only -o "$2.part"
case $MODE in
    object) mv "$2.part" "$2";;
    old) mv "$2.part" "$2"; "$tools/ld.lld" -m aicorelinux -Ttext=0 "$2" -static -o "${2%.o}_reloc.o";;
    *) "$tools/ld.lld" -m aicorelinux -Ttext=0 "$2.part" -static -o "$2";;
esac
"""
