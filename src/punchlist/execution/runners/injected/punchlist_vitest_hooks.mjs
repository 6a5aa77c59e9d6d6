// Vitest does not export its main class, so the module that has it hands it to `punchlist_vitest.cjs`.

function handingOver(url, loaded) {
  const source = url.includes("/vitest/dist/") && loaded.format === "module" ? String(loaded.source) : "";
  if (!/^(class Vitest|var Vitest = class) /m.test(source)) return loaded;
  return { ...loaded, source: `${source}\n;globalThis[Symbol.for("punchlist.vitest")]?.(Vitest);` };
}

export const load = async (url, context, next) => handingOver(url, await next(url, context));
export const loadNow = (url, context, next) => handingOver(url, next(url, context));
