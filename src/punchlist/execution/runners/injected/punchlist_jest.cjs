// A reporter for Jest. It is added once Jest has read its settings, since one on the command line would replace theirs.
"use strict";

const Module = require("module");
const { Writer, hideFromTests, selection } = require("./punchlist_report.cjs");

const STATUSES = { passed: "passed", failed: "failed" };

class Reporter {
  onRunStart() {
    this.writer = new Writer();
    hideFromTests();
  }

  onTestResult(_, { testFilePath, testResults, testExecError, failureMessage }) {
    if (testExecError) this.writer.test(testFilePath, [], "failed", testExecError.message || failureMessage);
    for (const { ancestorTitles, title, status, failing, failureMessages } of testResults) {
      const outcome = failing && status === "passed" ? "expected_failure" : (STATUSES[status] ?? "skipped");
      this.writer.test(testFilePath, [...ancestorTitles, title], outcome, failureMessages?.[0]);
    }
  }

  onRunComplete() {
    this.writer.end();
  }

  getLastError() {}
}

function withOurs(settings) {
  const reporters = [...(settings.globalConfig.reporters ?? [["default", {}]]), [__filename, {}]];
  const globalConfig = { ...settings.globalConfig, reporters };
  if (!selection) return { ...settings, globalConfig };
  new Writer().end(); // Jest starts no reporter if nothing is selected
  Object.assign(globalConfig, { bail: 0, updateSnapshot: "none", passWithNoTests: true, coverageThreshold: undefined });
  const others = `^(?!(?:${selection.map((path) => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})$)`;
  const configs = settings.configs.map((each) => ({
    ...each,
    testPathIgnorePatterns: [...each.testPathIgnorePatterns, others],
  }));
  return { ...settings, globalConfig, configs };
}

Reporter.watch = () => {
  const load = Module._load;
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments);
    if (request !== "jest-config" || !/@jest[\\/]core[\\/]/.test(parent?.filename)) return loaded;
    const readConfigs = (...given) => {
      const settings = loaded.readConfigs(...given);
      return settings.then?.(withOurs) ?? settings;
    };
    return { ...loaded, readConfigs };
  };
};

module.exports = Reporter;
