// Node loads this as it starts in a check. It may be any Node, so the syntax here is old.
"use strict";

if (
  process.env.PUNCHLIST_REPORTS &&
  parseInt(process.versions.node, 10) >= 18 &&
  require("worker_threads").isMainThread
) {
  require("./punchlist_report.cjs").wrapNodeAgain();
  require("./punchlist_jest.cjs").watch();
  require("./punchlist_vitest.cjs").watch();
  require("./punchlist_mocha.cjs").watch();
  require("./punchlist_node.cjs").watch();
}
