// node's runner. Each test file reports from its own process, by listening to the stream that feeds the reporters.
// A reporter of ours would replace the default one, and upset the pairing of reporters with destinations.
"use strict";

const { resolve } = require("path");
const { Readable } = require("stream");
const { Writer, hideFromTests, isSelected } = require("./punchlist_report.cjs");

class Run {
  #writer = new Writer();
  #finished = []; // for each depth, the entries that wait for their parent
  #hasFailed = false;
  #hasTests = false;
  #hasEnded = false;
  #error = "";

  constructor(file) {
    this.file = file;
    hideFromTests();
    process.on("uncaughtExceptionMonitor", (error) => (this.#error = error?.message));
    process.on("exit", (code) => this.#exit(code));
  }

  hear(type, data) {
    this.#hasTests = true;
    if (type === "test:plan" && data.nesting === 0) this.#hasEnded = true;
    if (type !== "test:pass" && type !== "test:fail") return;
    const entries = this.#entries(type === "test:fail", data);
    if (data.nesting > 0) return (this.#finished[data.nesting] ??= []).push(...entries);
    for (const { names, status, message } of entries) {
      this.#hasFailed ||= status === "failed";
      this.#writer.test(this.file ?? data.file ?? process.argv[1], names, status, message);
    }
  }

  #entries(hasFailed, { name, nesting, skip, todo, expectFailure, details }) {
    const inner = this.#finished.splice(nesting + 1)[0] ?? [];
    let status = hasFailed ? "failed" : expectFailure ? "expected_failure" : "passed";
    if (todo !== undefined && todo !== false) status = hasFailed ? "expected_failure" : "skipped";
    if (skip !== undefined && skip !== false) status = "skipped";
    const own = { names: [name], status, message: details?.error?.message };
    // Node does not count what fails inside a todo.
    const excused = (each) => (todo && each.status === "failed" ? "expected_failure" : each.status);
    const named = (names) => inner.map((each) => ({ ...each, names: names(each.names), status: excused(each) }));
    if (details?.type !== "suite") return [...named((names) => [`${name}[${names.join("/")}]`]), own];
    const hasOwnFault = status === "failed" && details.error?.failureType !== "subtestsFailed";
    return [...named((names) => [name, ...names]), ...(hasOwnFault ? [own] : [])];
  }

  #exit(code) {
    const file = this.file ?? process.argv[1];
    if (code && !this.#hasFailed && file) this.#writer.test(file, [], "failed", this.#error);
    // To Node, a file of bare assertions is one test.
    if (!code && !this.#hasTests) this.#writer.test(file, [], "passed");
    if (this.#hasEnded || !this.#hasTests || code) this.#writer.end();
  }
}

exports.watch = () => {
  const file = process.env.NODE_TEST_CONTEXT && process.argv[1];
  if (file && !isSelected(file)) {
    new Writer().end();
    process.exit(0);
  }
  let run = file ? new Run(file) : null;
  let stream = null;
  const inherited = Object.getPrototypeOf(Readable.prototype);

  function emit(type, data) {
    if (typeof type === "string" && type.startsWith("test:") && this.constructor.name === "TestsStream") {
      if (!stream) {
        stream = this;
        // The process that starts the files takes each for a test, and only repeats what they say.
        const startsFiles = !data.file || resolve(data.name ?? "") === data.file;
        if (!startsFiles && process.env.PUNCHLIST_REPORTS) run ??= new Run(null);
      }
      if (stream === this) run?.hear(type, data);
    }
    return inherited.emit.apply(this, arguments);
  }
  Object.defineProperty(Readable.prototype, "emit", { value: emit, writable: true, configurable: true });
};
