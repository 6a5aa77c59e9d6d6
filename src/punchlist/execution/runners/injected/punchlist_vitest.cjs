// Vitest. A reporter on the command line would replace the configured ones, so this listens where they are all called.
"use strict";

const Module = require("module");
const { pathToFileURL } = require("url");
const { Writer, hideFromTests, isSelected, real, selection } = require("./punchlist_report.cjs");

function write(writer, file, task, names) {
  const { state, errors } = task.result ?? {};
  if (task.tasks) {
    if (errors?.length) writer.test(file, names, "failed", errors[0].message);
    for (const each of task.tasks) write(writer, file, each, [...names, each.name]);
  } else {
    const status = { pass: task.fails ? "expected_failure" : "passed", fail: "failed" }[state] ?? "skipped";
    writer.test(file, names, status, state === "fail" ? errors?.[0]?.message : "");
  }
}

function listenTo({ prototype }) {
  const { report, runFiles } = prototype;
  if (!report || !runFiles) return;
  let writer = null;

  prototype.runFiles = function (specifications, ...rest) {
    if (this.mode === "benchmark") return runFiles.call(this, specifications, ...rest);
    writer ??= new Writer();
    hideFromTests();
    for (const { config } of selection ? [this, ...this.projects] : []) {
      Object.assign(config, { bail: 0, passWithNoTests: true });
      if (config.snapshotOptions) config.snapshotOptions.updateSnapshot = "none";
      if (config.coverage) delete config.coverage.thresholds;
    }
    return runFiles.call(this, specifications.filter((each) => isSelected(each.moduleId ?? each[1])), ...rest);
  };

  prototype.report = function (event) {
    if (writer && (event === "onFinished" || event === "onTestRunEnd")) {
      const byProject = (one, other) => (one.projectName ?? "").localeCompare(other.projectName ?? "");
      for (const file of this.state.getFiles().sort(byProject)) write(writer, file.filepath, file, []);
      writer.end();
      writer = null;
    }
    return report.apply(this, arguments);
  };
}

exports.watch = () => {
  if (!/[\\/]vitest[\\/](vitest\.mjs|dist[\\/]cli\.js)$/.test(real(process.argv[1] ?? ""))) return;
  globalThis[Symbol.for("punchlist.vitest")] = listenTo;
  const hooks = "./punchlist_vitest_hooks.mjs";
  // Node 25 deprecates the older way.
  if (parseInt(process.versions.node, 10) >= 25) Module.registerHooks({ load: require(hooks).loadNow });
  else Module.register?.(hooks, pathToFileURL(__filename));
};
