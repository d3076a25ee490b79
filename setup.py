# SPDX-License-Identifier: MIT
"""Has CMake build the extension, so that its sources and flags are listed only there."""

import os
import re
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.install import install


class BuildWithCMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        if not shutil.which("cmake"):
            raise SystemExit("cmake is missing: install it and a C compiler, or use a wheel")
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            self.spawn(["cmake", "-S", ".", "-B", folder, "-DHWTALLY_PYTHON=ON",
                        "-DHWTALLY_COMMAND=OFF", "-DHWTALLY_INSTALL=OFF",
                        "-DCMAKE_INSTALL_PREFIX=" + sys.base_prefix,
                        "-DPython3_INCLUDE_DIR=" + sysconfig.get_path("include")])
            self.spawn(["cmake", "--build", folder, "--target", "hwtally-python",
                        "--parallel", str(len(os.sched_getaffinity(0)))])
            # The simulator is built only where Valgrind is installed.
            built = Path(folder, "python/hwtally")
            for file in built / target.name, *built.glob("hwtally-simulator"):
                self.spawn(["strip", "--remove-section=.comment", str(file)])
                self.copy_file(str(file), str(target.parent))


class Install(install):
    # Debian's wheel of setuptools reads these, and only Debian's own Python defines them.
    install_layout = prefix_option = None


setup(
    version=re.findall(r"project\(hwtally VERSION (\S+)", Path("CMakeLists.txt").read_text())[0],
    # Older and newer setuptools accept no common spelling of this in pyproject.toml.
    license="MIT, and GPL-2.0-or-later for hwtally-simulator, which is linked with Valgrind",
    ext_modules=[Extension("hwtally._hwtally", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake, "install": Install},
    # The default, build/, is CMake's.
    options={"build": {"build_base": "build-pip"}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
