// The constants that emit/text writes above the modules of this folder.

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
};

export const script: { mayWrite: boolean; readsStyles: boolean; readsImages: boolean; code: string };

export const shared: {
  agent: string;
  browserVariable: string;
  browsers: string[];
  challengeHeaders: string[];
  exitStatuses: Record<string, number>;
  fileName: string;
  flags: string[];
  leanFlags: string[];
  linkLocalUrls: string[];
  locale: string;
  maxResultBytes: number;
  maxTimeoutMs: number;
  noSandboxVariable: string;
  userAgent: string;
  viewport: { width: number; height: number };
};

export const installAgent: string;
