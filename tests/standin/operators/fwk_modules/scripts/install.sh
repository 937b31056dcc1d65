#!/bin/bash
# Install packages/vendors/NAME from the current folder. Whoever packs it replaces the name in the next line.
vendor_name=customize

fail() {
    echo "[ops_custom] [ERROR] $1"
    exit 1
}

install_path=
force=no
for argument in "$@"; do
    case $argument in
    --install-path=*) install_path=${argument#*=} ;;
    --force) force=yes ;;
    esac
done
[[ -z $install_path || $install_path == /* ]] || fail "use absolute path for --install-path argument"
destination=${install_path:-${ASCEND_CUSTOM_OPP_PATH:-$ASCEND_OPP_PATH}}
[ -n "$destination" ] || fail "env ASCEND_OPP_PATH no exist"

packed=$PWD/packages/vendors/$vendor_name
tiling_library=$packed/op_impl/ai_core/tbe/op_tiling/lib/linux/$(uname -m)/libcust_opmaster_rt2.0.so
proto_library=$packed/op_proto/lib/linux/$(uname -m)/libcust_opsproto_rt2.0.so
if [ $force = no ]; then
    [[ -f $tiling_library && ! -L $tiling_library ]] || fail "the package has no libcust_opmaster_rt2.0.so"
    for library in "$tiling_library" "$proto_library" "$packed/op_api/lib/libcust_opapi.so"; do
        if [[ -n $ASCEND_HOME_PATH && -f $library ]]; then
            python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$library" || fail "Failed to load $library"
        fi
    done
fi

installed=$destination/vendors/$vendor_name
mkdir -p "$installed" || fail "cannot create $installed"
for part in framework op_proto op_impl op_api version.info; do
    if [ -e "$packed/$part" ]; then
        rm -rf "${installed:?}/$part"
        cp -r "$packed/$part" "$installed/" || fail "cannot copy $part"
    fi
done

if [ -n "$install_path" ]; then
    mkdir -p "$installed/bin"
    {
        echo "#!/bin/bash"
        echo "export ASCEND_CUSTOM_OPP_PATH=$installed:\${ASCEND_CUSTOM_OPP_PATH}"
        echo "export LD_LIBRARY_PATH=$installed/op_api/lib/:\${LD_LIBRARY_PATH}"
    } > "$installed/bin/set_env.bash"
else
    config=$destination/vendors/config.ini
    touch "$config"
    others=$(sed -n 's/^load_priority=//p' "$config" | tr , '\n' | grep -vxF "$vendor_name" | paste -sd,)
    echo "load_priority=$vendor_name${others:+,$others}" > "$config"
fi
echo SUCCESS
