"""A Hatchling build hook, so that ``pip install .`` and ``pip install -e .`` run the build."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder
from hatchling.plugin import hookimpl

from scons_ascend.packaging.package_build import PackageBuild, editable_files, exit_on_error

_TABLE = "tool.hatch.build.hooks.scons-ascend"
_KEYS_OF_HATCHLING = ("dependencies", "enable-by-default", "require-runtime-dependencies", "require-runtime-features")


class Hook(BuildHookInterface[Any]):
    PLUGIN_NAME = "scons-ascend"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        with exit_on_error():
            self._build = build = PackageBuild(Path(self.root), _TABLE, self.config, _KEYS_OF_HATCHLING)
            sources = build.source_package()
            build.run()
            if version == "editable":
                build.install_in_place(sources)
            else:
                build.refuse_to_hide_sources(sources)
                for name, content in build.delivery.contents.items():
                    build_data["force_include"][content.source] = f"{build.package}/{name}"
                for name in editable_files(sources):
                    self.build_config.build_reserved_paths.add(f"{build.package}/{name}")
        build_data.update(pure_python=False, tag=self._tag(build_data))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.target_name == "wheel":
            self._build.clean_up()

    def _tag(self, build_data: dict[str, Any]) -> str:
        builder: WheelBuilder = self.build_config.builder
        python_and_abi, _, platform = (build_data.get("tag") or builder.get_best_matching_tag()).rpartition("-")
        return f"{python_and_abi}-{self._build.platform_tag(platform)}"


@hookimpl
def hatch_register_build_hook() -> type[Hook]:
    return Hook
