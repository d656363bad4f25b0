// The header and the banner: which process this is, and whether what is shown is current.
import { toggleFollowing } from './actions.js';
import { link } from './api.js';
import { byId, h, onClick, show } from './dom.js';
import { clock } from './format.js';
import { state, update, watch } from './store.js';

/** @type {Record<string, string>} */
const ORIGINS = { lttng: 'LTTng trace', recorder_file: 'Recorder file' };

/** @returns {{word: string, tone: string, banner?: string}} */
function status() {
  const { connection, process, fixed, following, timeline } = state;
  if (connection === 'refused') {
    return { word: 'Disconnected', tone: 'bad', banner: 'The server no longer accepts this '
      + 'page. If it has restarted, open the URL that it printed.' };
  }
  if (connection === 'lost') {
    return { word: 'Disconnected', tone: 'bad', banner: 'The server does not answer, so this is '
      + 'the last that was seen. The process may have exited or been stopped. Reconnecting…' };
  }
  if (!process) return { word: 'Connecting', tone: 'idle' };
  /** @param {number} time */
  const at = (time) => clock(process.started_unix_us, time, 0);
  if (fixed) {
    return { word: `${ORIGINS[process.origin] ?? 'Saved capture'} · ${at(process.now)}`,
      tone: 'idle' };
  }
  if (process.status === 'exited') {
    return { word: 'Exited', tone: 'bad', banner: 'The process has exited. These are its last '
      + `moments, up to ${at(process.now)}.` };
  }
  if (process.status === 'stopped') {
    return { word: 'Stopped', tone: 'bad', banner: 'The process is stopped by a signal or a '
      + 'debugger. Nothing in it runs until it is continued.' };
  }
  if (following) return { word: 'Live', tone: 'live' };
  const word = state.finding ? 'Frozen' : 'Paused';
  return { word: `${word} at ${at(timeline?.end ?? process.now)}`, tone: 'idle' };
}

function render() {
  const { process, following, fixed, notice, snapshot, findings } = state;
  const { word, tone, banner } = status();
  show(byId('process'), process && [h('strong', {}, process.name),
    h('span.faint', {}, `pid ${process.pid}${process.host ? ` on ${process.host}` : ''}`)]);
  show(byId('status'), h(`span.status.${tone}`, {}, word));
  show(byId('banner'), banner && h('p.bad', {}, banner), notice && h('p', {}, notice,
    h('button.link', { 'data-dismiss': '' }, 'Dismiss')));
  show(byId('follow'), following ? 'Pause' : 'Follow live');
  byId('follow').hidden = fixed;
  byId('follow').classList.toggle('primary', !following);
  byId('save-capture').setAttribute('href', link('export', { format: 'rouse' }));
  byId('save-perfetto').setAttribute('href', link('export', { snapshot }));
  const open = findings?.findings.filter((finding) => finding.open).length;
  document.title = process ? `${open ? `(${open}) ` : ''}${process.name} · rouse` : 'rouse';
}

function startTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  /** @param {string} theme */
  const use = (theme) => {
    document.documentElement.dataset.theme = theme;
    update({ theme });
  };
  const usual = () => (system.matches ? 'dark' : 'light');
  use(localStorage.getItem('rouse-theme') ?? usual());
  system.addEventListener('change', () => use(localStorage.getItem('rouse-theme') ?? usual()));
  byId('theme').addEventListener('click', () => {
    use(state.theme === 'dark' ? 'light' : 'dark');
    if (state.theme === usual()) localStorage.removeItem('rouse-theme');
    else localStorage.setItem('rouse-theme', state.theme);
  });
}

export function startHeader() {
  startTheme();
  byId('follow').addEventListener('click', toggleFollowing);
  onClick('dismiss', () => update({ notice: '' }));
  watch(['connection', 'process', 'fixed', 'following', 'notice', 'timeline', 'finding'], render);
}
