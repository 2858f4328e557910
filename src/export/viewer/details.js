// The selected event: its stack, the source around a frame, and its object as the event left it.
/* global byId, element, breakable, button, row, onActivate, keepingFocus, formatTime, locationOf */
/* global trace, bisect, eventAt, categoryOf, touches, view, onChange, selectSeq, setFilter, absentParts */
/* exported startDetails */
'use strict';

/** In a longer object, the fields that the event touches come first. */
const FIELDS_AT_A_GLANCE = 12;

/** @param {Frame} frame */
function sourceLines(frame) {
  const source = frame.source;
  if (source === undefined) {
    return [element('p', 'dim', `No source for ${locationOf(frame)}.`)];
  }
  return source.lines.map((text, index) => element('div', source.first + index === frame.line ? 'chosen' : '',
    element('span', 'dim', `${String(source.first + index).padStart(4)}  `), text));
}

/** @param {Stack} stack */
function stackParts(stack) {
  if (stack.frames.length === 0) {
    return [];
  }
  const frames = stack.frames.map((index) => trace.frames[index]);
  const rows = frames.map((frame) =>
    row('td', [breakable(frame.function || '?'), breakable(locationOf(frame), 'dim')]));
  const table = element('table', '', ...rows);
  const source = element('pre', '');
  table.id = 'stack';
  source.id = 'source';
  /** @param {number} chosen */
  const choose = (chosen) => {
    rows.forEach((made, index) => made.classList.toggle('chosen', index === chosen));
    source.replaceChildren(...sourceLines(frames[chosen]));
  };
  rows.forEach((made, index) => onActivate(made, () => choose(index)));
  choose(stack.lead);
  return [element('div', '', element('h3', '', 'Source'), source),
    element('div', '', element('h3', '', 'Stack'), table)];
}

/**
 * @param {string} path
 * @param {FieldState} state
 * @param {number} seq the selected event's
 */
function stateRow(path, [, text, writerSeq, writerStack], seq) {
  const writer = writerSeq < 0 ? 'none recorded' : `${trace.stacks[writerStack].who} #${writerSeq}`;
  const isAbsent = writerSeq >= 0 && eventAt(writerSeq) === undefined;
  const made = row('td', [breakable(path), breakable(text),
    breakable(writer, writerSeq < 0 || isAbsent ? 'dim' : 'link')]);
  made.title = isAbsent ? `Event ${writerSeq} is not on this page.` : '';
  made.dataset.key = path;
  made.classList.toggle('chosen', writerSeq === seq);
  if (writerSeq >= 0) {
    onActivate(made, () => selectSeq(writerSeq));
  }
  return made;
}

/** @param {number} index */
function objectLinks(index) {
  const { allocated, freed } = trace.objects[index];
  const links = element('p', 'buttons');
  if (allocated) {
    links.append(button(`Allocation #${allocated}`, () => selectSeq(allocated)));
  }
  if (freed) {
    links.append(button(`Free #${freed}`, () => selectSeq(freed)));
  }
  if (trace.objects.length > 1) {
    links.append(button('Only this object', () => setFilter({ object: index })));
  }
  return links;
}

/** @param {TraceEvent} event */
function stateParts(event) {
  if (event.object === undefined) {
    return [];
  }
  const object = trace.objects[event.object];
  const seq = event.at[1];
  const table = element('table', '', row('th', ['field', 'value', 'last writer']));
  table.id = 'state';
  const isLong = object.fields.length > FIELDS_AT_A_GLANCE;
  const first = object.fields.filter((field) => isLong && touches(event, field.bytes));
  for (const field of new Set([...first, ...object.fields])) {
    const next = bisect(field.states, (state) => state[0] > seq);
    if (next > 0) {
      table.append(stateRow(field.path || object.name, field.states[next - 1], seq));
    }
  }
  const more = object.partial ? [element('p', 'hint', 'The object has further fields, which are not listed.')] : [];
  return [element('div', '', element('h3', '', `${object.name} after this event`), objectLinks(event.object), table,
    ...more)];
}

/** @param {TraceEvent} event */
function eventParts(event) {
  const summary = element('p', '', breakable(event.text));
  summary.id = 'summary';
  const stack = trace.stacks[event.stack];
  const facts = [`thread ${event.tid}`, event.goroutine === undefined ? '' : `goroutine ${event.goroutine}`,
    `at ${formatTime(event.at[0], 1)}`, event.span === undefined ? '' : `took ${formatTime(event.span[1])}`];
  const via = event.via === undefined || stack.site.endsWith(` via ${event.via}`) ? '' :
    `, in the system call ${event.via}`;
  return [
    element('h2', '', `Event ${event.at[1]}`, element('span', categoryOf(event), event.kind),
      element('span', 'alarm', event.misuse || '')),
    summary,
    element('p', '', stack.frames.length === 0 ? '' : breakable(stack.site + via)),
    element('p', 'dim', facts.filter((fact) => fact !== '').join(', ')),
    element('div', 'parts', ...stackParts(stack), ...stateParts(event)),
  ];
}

function startDetails() {
  const panel = byId('details');
  onChange(['selection'], () => keepingFocus(panel, () => {
    panel.replaceChildren(...view.selected === undefined ? absentParts(view.wanted) : eventParts(view.selected));
    panel.scrollTop = 0;
  }));
}
