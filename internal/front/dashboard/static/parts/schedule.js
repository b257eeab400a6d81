import { textOf } from "../lib/json.js";

/** @import {Schedule} from "../lib/types.js" */

export const usualTimes = new Map([
  ["*/15 * * * *", "Every 15 minutes"],
  ["0 * * * *", "Every hour"],
  ["0 9 * * *", "Daily at 09:00"],
  ["0 9 * * mon-fri", "Weekdays at 09:00"],
]);

/** @param {Schedule} job */
export const zoneOf = (job) => job.timezone ?? "The server's time zone";

/** What tells a schedule from the others of its template, apart from its times. @param {Schedule} job */
export const particularsOf = ({ targetUrl, input, select, connectionId, useSavedCookies, notifyUrl, outputPath, key, crawl }) =>
  [
    crawl ? `Crawls from ${targetUrl}` : targetUrl,
    Object.entries(input ?? {})
      .map(([name, value]) => `${name}: ${textOf(value)}`)
      .join(", "),
    select && `Only ${select.join(", ")}`,
    connectionId ? `Signed in by the connection ${connectionId}` : useSavedCookies && "Signed in by saved cookies",
    outputPath && (key ? `Updates ${outputPath} by ${key}` : `Writes ${outputPath}`),
    notifyUrl && `Tells ${URL.parse(notifyUrl)?.host}`,
  ].flatMap((line) => line || []);

/** @param {Schedule} job */
export const describe = (job) => [usualTimes.get(job.cronExpression) ?? job.cronExpression, zoneOf(job), ...particularsOf(job)].join(" · ");
