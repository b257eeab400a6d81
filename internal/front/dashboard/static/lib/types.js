// What the HTTP API sends, as far as the dashboard reads it.

/**
 * @typedef {object} Visit
 * @property {string} id The template or run that the address names.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborted when the screen is left.
 * @property {() => Promise<void>} reload
 * @property {(address: string) => void} go Like reload, it does nothing once the screen is left.
 */
/** @typedef {(visit: Visit) => Promise<import("./dom.js").Child[]>} Screen */

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [title]
 * @property {string} [description]
 * @property {string} [format]
 * @property {boolean} [writeOnly]
 * @property {unknown} [default]
 * @property {unknown[]} [enum]
 * @property {unknown[]} [examples]
 * @property {string[]} [required]
 * @property {Record<string, Schema>} [properties]
 * @property {string} [$ref]
 * @property {Record<string, Schema>} [$defs]
 */

/**
 * @typedef {object} Template
 * @property {string} templateId
 * @property {string} domainPattern
 * @property {string} [description]
 * @property {string} [kind]
 * @property {string} [engine]
 * @property {string} [fixedTargetUrl]
 * @property {string[]} [sampleUrls]
 * @property {Schema} [inputSchema]
 * @property {string} [source]
 * @property {{success: boolean, timestamp: string, error?: string}} [lastVerified]
 * @property {boolean} [hasSavedCookies]
 * @property {boolean} [mayWrite]
 * @property {string} [problem]
 * @property {string} [revision]
 * @property {string} [createdAt]
 */

/**
 * @typedef {object} Meta
 * @property {string} runId
 * @property {string} templateId
 * @property {string} url
 * @property {string} timestamp
 * @property {number} durationMs
 * @property {string} [finalUrl]
 * @property {number} [status]
 * @property {string} [engine]
 * @property {string} [engineReason]
 * @property {number} [pages]
 * @property {string[]} [warnings]
 * @property {string[]} [drift]
 * @property {string[]} [captures]
 */
/** @typedef {{success: boolean, data?: unknown, error?: string, errorCode?: string, missing?: string[], meta?: Meta, state?: string, input?: object}} Result */
/**
 * @typedef {{runId: string, state: string, templateId: string, url: string, input?: object, createdAt: string, durationMs: number,
 *   engine?: string, errorCode?: string, error?: string}} Run
 */
/** @typedef {{samples?: (Result & {foundNothing?: boolean, truncated?: boolean})[], notes?: string[]}} Saved */
/** @typedef {{runs: Run[], next?: string}} RunPage */
/** @typedef {{templateId: string, runs: number, succeeded: number, medianMs: number}} TemplateStats */
/** @typedef {{start: string, runs: number, succeeded: number, meanMs: number}} Point */
/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} status
 * @property {number} current
 * @property {number} total
 * @property {string} message
 * @property {string} startedAt
 * @property {number} [rows]
 * @property {number} [failed]
 * @property {number} [rate]
 * @property {number} [secondsLeft]
 * @property {boolean} [growing]
 */

/**
 * @typedef {object} Diagnostic
 * @property {string} severity
 * @property {string} [code]
 * @property {string} field
 * @property {string} message
 * @property {number} [line]
 * @property {number} [column]
 * @property {string} [sourceLine]
 * @property {string} [suggestion]
 */

/**
 * @typedef {object} Schedule
 * @property {string} jobId
 * @property {string} cronExpression
 * @property {string} [templateId]
 * @property {string} [targetUrl]
 * @property {string} [timezone]
 * @property {Record<string, unknown>} [input]
 * @property {string[]} [select]
 * @property {string} [connectionId]
 * @property {boolean} [useSavedCookies]
 * @property {string} [notifyUrl]
 * @property {string} [outputPath]
 * @property {string} [key]
 * @property {object} [crawl]
 * @property {string} [nextRun]
 * @property {string} [running]
 * @property {string} [problem]
 * @property {{runId: string, at: string, success: boolean, errorCode?: string}} [lastRun]
 * @property {{runId: string, at: string, summary: string, difference?: string}} [lastChange]
 */

/**
 * @typedef {object} Logins
 * @property {{connectionId: string, domainPattern: string, status: string, error?: string, updatedAt: string}[]} connections
 * @property {{templateId: string, domainPattern: string, count: number, updatedAt: string}[]} cookies
 * @property {{origin: string, username?: string, email?: string, hasPassword: boolean, hasTotp: boolean, updatedAt: string}[]} logins
 * @property {string[]} [problems]
 */

/**
 * A value on a page. Its texts are places among the picture's, the narrowest first.
 * @typedef {{element: number, boxes: number[][], texts: number[], link?: string, image?: string, time?: string}} Spot
 */
/**
 * @typedef {{pageId: string, suggestedId: string, url: string, title: string, width: number, height: number, tiles: {height: number, image: string}[],
 *   texts: string[], spots: Spot[], warnings?: string[]}} Picture
 */

export {};
