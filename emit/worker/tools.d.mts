// What emit/text/tools.mjs.tmpl writes.
export const name: string;
export const maxBodyBytes: number;
export const statuses: Record<string, number | undefined>;
export const tools: Record<string, { tool: string; cookieBinding: string }>;
