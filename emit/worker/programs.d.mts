// What emit/programs.go writes.
export function load(id: string): { answer: typeof import("../program/answer.mjs").answer };
