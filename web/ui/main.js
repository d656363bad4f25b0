// Starts each part of the page, and looks after the tabs and the URL.
import { selectFinding } from './actions.js';
import { TABS, encodePlace } from './address.js';
import { startDetails } from './details.js';
import { byId, onClick } from './dom.js';
import { startFindings } from './findings.js';
import { startHeader } from './header.js';
import { startKeys } from './keys.js';
import { startLoading } from './loading.js';
import { startMinimap } from './minimap.js';
import { state, update, watch } from './store.js';
import { startStrip } from './strip.js';
import { startTasks } from './tasks.js';
import { startTimeline } from './timeline.js';
import { startWorkers } from './workers.js';

function startTabs() {
  onClick('tab', (tab) => update({ tab }));
  byId('tabs').addEventListener('keydown', ({ key }) => {
    const by = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[key];
    if (!by) return;
    update({ tab: TABS[(TABS.indexOf(state.tab) + by) % TABS.length] });
    byId(`${state.tab}-tab`).focus();
  });
  watch(['tab'], () => {
    for (const tab of TABS) {
      const current = tab === state.tab;
      byId(`${tab}-tab`).setAttribute('aria-selected', String(current));
      byId(`${tab}-tab`).tabIndex = current ? 0 : -1;
      byId(tab).hidden = !current;
    }
    byId('workers-note').hidden = state.tab !== 'workers';
    byId('tasks-tools').hidden = state.tab !== 'tasks';
  });
}

function startAddress() {
  let timer = 0;
  const write = () => {
    const { following, view, snapshot, findingId, broadcastId, search, tab } = state;
    const hash = encodePlace({ view: following ? null : view, snapshot, finding: findingId,
      broadcast: broadcastId, search, tab });
    history.replaceState(null, '', `${location.search}#${hash}`);
  };
  // Browsers limit how often the address may change.
  watch(['view', 'following', 'snapshot', 'findingId', 'broadcastId', 'search', 'tab'], () => {
    clearTimeout(timer);
    timer = setTimeout(write, 150);
  });
  addEventListener('hashchange', () => location.reload());

  // A link may name a finding and leave the view to us.
  let linked = state.following ? state.findingId : null;
  watch(['findings'], () => {
    if (!state.findings || !linked) return;
    selectFinding(linked);
    linked = null;
  });
}

startHeader();
startTabs();
startFindings();
startStrip();
startMinimap();
startTimeline();
startDetails();
startWorkers();
startTasks();
startKeys();
startAddress();
startLoading();
