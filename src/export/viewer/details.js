// The selected event: its stack, the source around a frame, and its object as the event left it.
/* global byId, element, row, onActivate, formatCount, formatTime, locationOf */
/* global trace, view, onChange, bisect, categoryOf, selectSeq */
/* exported startDetails */
'use strict';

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
  const rows = frames.map((frame) => row('td', [frame.function || '?', element('span', 'dim', locationOf(frame))]));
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
  return [element('p', '', stack.site), element('h3', '', 'Stack'), table, element('h3', '', 'Source'), source];
}

/**
 * @param {string} path
 * @param {FieldState} state
 * @param {number} seq the selected event's
 */
function stateRow(path, [, text, writerSeq, writerStack], seq) {
  const writer = writerSeq < 0 ? 'not written' : `${trace.stacks[writerStack].who} #${writerSeq}`;
  const made = row('td', [path, text, element('span', 'dim', writer)]);
  made.classList.toggle('chosen', writerSeq === seq);
  if (writerSeq >= 0) {
    onActivate(made, () => selectSeq(writerSeq));
  }
  return made;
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
  for (const field of object.fields) {
    const next = bisect(field.states, (state) => state[0] > seq);
    if (next > 0) {
      table.append(stateRow(field.path || object.name, field.states[next - 1], seq));
    }
  }
  const command = `ichnaea show '#${object.id}' --at ${seq}`;
  const more = object.partial ? [element('p', 'hint', `For the other fields: ${command}`)] : [];
  return [element('h3', '', `${object.name} after this event`), table, ...more];
}

function drawDetails() {
  const event = view.selected;
  if (event === undefined) {
    byId('details').replaceChildren(element('p', 'dim', 'There are no events to inspect.'));
    return;
  }
  const summary = element('p', '', event.text);
  summary.id = 'summary';
  const took = event.duration === undefined ? '' : `, took ${formatTime(event.duration)}`;
  const goroutine = event.goroutine === undefined ? '' : `, goroutine ${event.goroutine}`;
  byId('details').replaceChildren(
    element('h2', '', `Event ${formatCount(event.at[1])}`, element('span', categoryOf(event), event.kind)), summary,
    element('p', 'dim', `thread ${event.tid}${goroutine}, at ${formatTime(event.at[0], 1)}${took}`),
    ...stackParts(trace.stacks[event.stack]), ...stateParts(event));
}

function startDetails() {
  onChange(['selection'], drawDetails);
  drawDetails();
}
