// The findings. One is open at a time, and lists its events.
/* global byId, element, button, row, onActivate, reveal, formatCount, countOf, trace, eventAt, categoryOf */
/* global withoutReferral, view, onChange, selectSeq, zoomTo, setFilter, openFinding */
/* exported startFindings */
'use strict';

/** @param {FindingStep} step */
function stepRow({ seq, role, text }) {
  const event = eventAt(seq);
  // A line about an event quotes the program's values, which must stay as they are.
  const line = seq === 0 ? withoutReferral(text || '') : text || '';
  const what = element('span', '', line.trim().replace(/ {2,}/g, '  '));
  if (text === undefined && event !== undefined) {
    what.append(element('span', categoryOf(event), event.kind), ` ${event.text}  `,
      element('span', 'dim', `${trace.stacks[event.stack].site}, thread ${event.tid}`));
  } else if (seq !== 0 && event === undefined) {
    what.append(element('span', 'dim', text === undefined ? 'not on this page' : '  (not on this page)'));
  }
  const made = row('td', [element('span', 'link', seq === 0 ? '' : `#${seq}`), element('b', '', role), what]);
  if (seq !== 0) {
    made.dataset.seq = String(seq);
    onActivate(made, () => selectSeq(seq));
  }
  return made;
}

/** @param {Finding} finding */
function findingBody(finding) {
  const events = /** @type {TraceEvent[]} */ (finding.steps.map((step) => eventAt(step.seq)).filter(Boolean));
  const buttons = element('p', 'buttons');
  if (events.length > 1) {
    buttons.append(button('Zoom to these events', () => zoomTo(events.map((event) => event.at))));
  }
  if (finding.search !== '') {
    buttons.append(button(`It happened ${formatCount(finding.count)} times: list them`,
      () => setFilter({ search: finding.search, cell: undefined, object: undefined })));
  }
  return element('div', 'body', element('table', 'steps', ...finding.steps.map(stepRow)),
    element('p', 'grounds', withoutReferral(finding.note).replace(/\n +/g, '\n')), buttons);
}

/** @param {Finding} finding */
function findingItem(finding) {
  const heading = element('button', 'heading', element('span', 'kind', finding.kind),
    element('span', '', finding.title));
  heading.addEventListener('click', () => {
    openFinding(view.finding === finding ? undefined : finding);
    if (view.finding !== undefined && finding.seq !== 0) {
      selectSeq(finding.seq);
    }
  });
  return element('div', `finding ${finding.severity}`, heading);
}

function markChosenStep() {
  byId('findings').querySelectorAll('tr').forEach((made) =>
    made.classList.toggle('chosen', made.dataset.seq === String(view.wanted[0])));
}

function startFindings() {
  const box = byId('findings');
  const items = trace.findings.map(findingItem);
  byId('findings-section').hidden = items.length === 0;
  byId('findings-note').textContent = items.length > 1 ? countOf(items.length, 'finding') : '';
  box.append(...items);
  onChange(['finding'], () => {
    box.querySelectorAll('.body').forEach((body) => body.remove());
    trace.findings.forEach((finding, index) => {
      items[index].children[0].setAttribute('aria-expanded', String(finding === view.finding));
      if (finding === view.finding) {
        items[index].append(findingBody(finding));
        reveal(box, items[index].offsetTop, items[index].offsetTop + items[index].offsetHeight);
      }
    });
  });
  onChange(['finding', 'selection'], markChosenStep);
}
