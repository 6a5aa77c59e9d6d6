"""node's runner, Jest and Vitest. Node loads our program through NODE_OPTIONS, and that waits for one of them."""

import json
import os
import shlex

from .injection import Injection


def inject(injection: Injection) -> None:
    preload = os.path.join(injection.programs, "punchlist_preload.cjs")
    option = "--require " + json.dumps(preload, ensure_ascii=False)
    injection.extend("NODE_OPTIONS", option, " ")
    # A script may set NODE_OPTIONS itself, as Jest's users do for ES modules.
    ours = shlex.quote(option)
    injection.wrap(
        "node",
        ("node",),
        f'case $NODE_OPTIONS in *{ours}*) ;; *) export NODE_OPTIONS={ours}" $NODE_OPTIONS";; esac\nexec',
    )
