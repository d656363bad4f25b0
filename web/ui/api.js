// Requests to the server. Paths are relative, so the page also works behind a proxy's prefix.

const token = new URLSearchParams(location.search).get('token');

/** @typedef {Record<string, string | number | null | undefined>} Parameters */

export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @type {(path: string, parameters: Parameters) => string} */
function address(path, parameters) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (typeof value === 'number') query.set(key, value.toFixed(0));
    else if (value) query.set(key, value);
  }
  return `api/v1/${path}?${query}`;
}

/**
 * For links and streams, which cannot send a header.
 * @type {(path: string, parameters?: Parameters) => string}
 */
export const link = (path, parameters = {}) => address(path, { ...parameters, token });

/** @type {(path: string, parameters?: Parameters) => Promise<any>} */
export async function get(path, parameters = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  const reply = await fetch(address(path, parameters), { headers });
  const body = await reply.json();
  if (!reply.ok) throw new ApiError(reply.status, body.error);
  return body;
}

/**
 * A range for a request. The server would count a negative time back from the end.
 * @param {import('./types.js').Range} range
 */
export const during = ({ from, to }) =>
  ({ from: Math.max(Math.floor(from), 0), to: Math.max(Math.ceil(to), 1) });

/**
 * Wraps `load` so that one call runs at a time, and calls made meanwhile become one more.
 * @param {() => Promise<void>} load
 * @param {(error: unknown) => void} report
 */
export function oneAtATime(load, report) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await load().catch(report);
    }
    running = false;
  };
}
