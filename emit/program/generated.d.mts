// The constants that emit/text writes above the modules of this folder.

import type { runDetail } from "./detail.mjs";
import type { Journey } from "./follow.mjs";
import type { Inputs } from "./inputs.mjs";
import type { Options } from "./options.mjs";
import type { Progress, Value } from "./progress.mjs";
import type { SharedSession } from "./signin.mjs";
import type { Tab } from "./tab.mjs";
import type { PageVisit } from "./visit.mjs";

export const template: {
  templateId: string;
  domainPattern: string;
  timeoutMs: number;
  description?: string;
  fixedTargetUrl?: string;
  engine?: "browser" | "static" | "auto" | "request";
  waitStrategy?: "domcontentloaded" | "load" | "networkidle";
  readySelector?: string;
  allowStatus?: number[];
  allowEmpty?: boolean;
  outputSchema?: unknown;
  paginate?: { next?: string; param?: string; cursor?: string; scroll?: boolean; maxPages: number };
  follow?: unknown;
  signIn?: string;
  isSignIn?: boolean;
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
  condition?: string;
  says?: string;
  writes?: boolean;
  ifGiven?: string[];
  width?: number;
  height?: number;
  x?: number;
  y?: number;
  durationMs?: number;
  timeoutMs?: number;
  dialog?: string;
  dialogText?: string;
}

export interface Capture {
  json?: string;
  selector?: string;
  attribute?: string;
  cookie?: string;
  header?: string;
  between?: [string, string];
}

export interface Call {
  method: string;
  url: string;
  headers?: Record<string, string>;
  json?: string;
  form?: [string, string][];
  body?: string;
  capture?: Record<string, Capture>;
  data?: string;
  writes?: boolean;
  graphQL?: boolean;
  signsIn?: boolean;
}

export interface Follow {
  template: string;
  field?: string;
  into?: string;
  /** The other template's inputs: those from the row's fields, and those from this run's inputs. */
  input?: Record<string, string>;
  passed?: Record<string, string>;
  fields: string[];
}

/** A program has only the modules that its template needs. Each optional one adds itself here. */
export const parts: {
  inputs?: { declared: typeof inputs.declared; blank: () => Inputs };
  Route?: typeof import("./route.mjs").Route;
  listSteps?: (input?: Inputs) => Promise<Step[]>;
  replay?: (visit: PageVisit) => Promise<void>;
  typeLogin?: (element: import("playwright").Locator, step: Step) => Promise<void>;
  paginate?: (visit: PageVisit) => Promise<Value>;
  loginValue?: (origin: string, field: string) => string;
  fillTokens?: (url: string) => string;
  runCalls?: (options: Options, progress: Progress, cancelled: Promise<never>) => Promise<Value>;
  signIn?: <T>(read: () => Promise<Options>, work: (options: Options) => Promise<T>, progress: Progress, cancelled: Promise<never>) => Promise<T>;
  inSession?: <T>(session: SharedSession | undefined, work: () => Promise<T>) => Promise<T>;
  sessionToken?: (origin: string, name: string) => string | undefined;
  sessionOf?: (outcome: { json: string; tab?: Tab }, progress: Progress) => Promise<SharedSession>;
  fillStorage?: (page: import("playwright").Page, origins: StoredOrigin[]) => Promise<void>;
  startJourney?: (options: Options, cancelled: Promise<never>, ended: AbortSignal) => Journey;
  follow?: (json: string, options: Options, progress: Progress, journey: Journey) => Promise<string>;
};

// These are there only for those modules.
export const follows: Follow[];
export function followedPrograms(): Record<string, { template: typeof template; runDetail: typeof runDetail }>;
export const sessions: Map<string, ReturnType<typeof runDetail>>;
export const storageCode: string;
export const calls: Call[];
export const calling: {
  slot: string;
  graphQL: string;
  readsHtml: boolean;
  wrapper: string;
  lookups: string;
  summary: string;
  verdict: (document: unknown, location: URL) => (visit: object, answer?: string) => string;
};
export const inputs: {
  schema: string;
  declared: {
    name: string;
    help: string;
    flag?: "value" | "switch";
    variable?: string;
    inUrl?: boolean;
    inSteps?: boolean;
    onlyInUrl?: boolean;
    unused?: boolean;
  }[];
};
export function steps(step: (step: Step, action?: (element: any) => Promise<unknown>) => Promise<void>, input?: Inputs): Promise<void>;
export const actions: { sent: string; done: string; failures: [string, string][]; inPage: string };
export const paging: { next?: string; param?: string; scroll?: boolean; maxPages: number; pager: string; scroller: string };

export const script: { mayWrite: boolean; readsStyles: boolean; readsImages: boolean; code: string };

export const shared: {
  agent: string;
  attempts: number;
  hostConcurrency: number;
  hostRate: number;
  browserVariable: string;
  browsers: string[];
  advice: Record<string, string>;
  busyAdvice: string;
  challengeHeaders: string[];
  maxExampleBytes: number;
  maxExamples: number;
  maxPaths: number;
  clientHints: Record<string, string>;
  clockPattern: string;
  dayPattern: string;
  secretNamePattern: string;
  confinedFlags: string[];
  exitStatuses: Record<string, number>;
  fileName: string;
  flags: string[];
  futileMs: number;
  nobodySignedIn: string;
  leanFlags: string[];
  cutBodyErrors: string[];
  linkLocalUrls: string[];
  locale: string;
  maxResultBytes: number;
  maxTimeoutMs: number;
  noSandboxVariable: string;
  sandboxAdvice: string;
  proxyEverything: string;
  shells: string[];
  stepTimeoutMs: number;
  userAgent: string;
  viewport: { width: number; height: number };
  watchPauseMs: number;
};

export const known: Knowledge;
export const judge: typeof judgeRun;

export const installAgent: string;
