"""node's runner, Jest, Vitest and Mocha. Node loads our program through NODE_OPTIONS, and that waits for one of them."""

import json
import os
import shlex

from .injection import Injection

# A script may set NODE_OPTIONS itself, as Jest's users do for ES modules. Under the permission model, Node would refuse
# to read our program, and stop.
_SET_OPTIONS = """\
case $NODE_OPTIONS in *"$option"*) NODE_OPTIONS=${NODE_OPTIONS%%"$option"*}${NODE_OPTIONS#*"$option"};; esac
case " $* $NODE_OPTIONS " in
    *" --permission "* | *" --experimental-permission "*) ;;
    *) export NODE_OPTIONS="$option${NODE_OPTIONS:+ $NODE_OPTIONS}";;
esac"""


def inject(injection: Injection) -> None:
    preload = os.path.join(injection.programs, "punchlist_preload.cjs")
    option = "--require " + json.dumps(preload, ensure_ascii=False)
    injection.extend("NODE_OPTIONS", option, " ")
    injection.wrap("node", ("node",), f"option={shlex.quote(option)}\n{_SET_OPTIONS}\nexec")
