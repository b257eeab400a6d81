// The constants that emit/text writes above the modules of this folder.

import type { Inputs } from "./inputs.mjs";
import type { PageVisit, Value } from "./visit.mjs";

export const template: {
  templateId: string;
  domainPattern: string;
  timeoutMs: number;
  description?: string;
  fixedTargetUrl?: string;
  engine?: "browser" | "static" | "auto";
  waitStrategy?: "domcontentloaded" | "load" | "networkidle";
  readySelector?: string;
  allowStatus?: number[];
  paginate?: { next?: string; param?: string; scroll?: boolean };
  mayWrite: boolean;
  allowlist?: string[];
};

export interface Step {
  type: string;
  selectors?: string[];
  frame?: string[];
  tab?: number;
  url?: string;
  vault?: "username" | "email" | "password" | "totp";
  state?: string;
  x?: number;
  y?: number;
  durationMs?: number;
  timeoutMs?: number;
  dialog?: string;
  dialogText?: string;
}

/** A program has only the modules that its template needs. Each optional one adds itself here. */
export const parts: {
  inputs?: { declared: typeof inputs.declared; values: Inputs };
  listSteps?: (input?: Inputs) => Promise<Step[]>;
  replay?: (visit: PageVisit) => Promise<void>;
  typeLogin?: (element: import("playwright").Locator, step: Step) => Promise<void>;
  paginate?: (visit: PageVisit) => Promise<Value>;
};

// These four are there only for those modules.
export const inputs: {
  schema: string;
  declared: { name: string; help: string; flag?: "value" | "switch"; variable?: string; inUrl?: boolean; inSteps?: boolean }[];
};
export function steps(step: (step: Step, action?: (element: any) => Promise<unknown>) => Promise<void>, input?: Inputs): Promise<void>;
export const actions: { sent: string; done: string; failures: [string, string][]; inPage: string };
export const paging: { next?: string; param?: string; scroll?: boolean; maxPages: number; pager: string; scroller: string };

export const script: { mayWrite: boolean; readsStyles: boolean; readsImages: boolean; code: string };

export const shared: {
  agent: string;
  browserVariable: string;
  browsers: string[];
  challengeHeaders: string[];
  confinedFlags: string[];
  exitStatuses: Record<string, number>;
  fileName: string;
  flags: string[];
  leanFlags: string[];
  cutBodyErrors: string[];
  linkLocalUrls: string[];
  locale: string;
  maxResultBytes: number;
  maxTimeoutMs: number;
  noSandboxVariable: string;
  proxyEverything: string;
  shells: string[];
  stepTimeoutMs: number;
  userAgent: string;
  viewport: { width: number; height: number };
  watchPauseMs: number;
};

export const installAgent: string;
