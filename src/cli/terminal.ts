// Printing for people.
import { stripVTControlCharacters, styleText } from 'node:util';
import type { State } from '../model/state.js';

type Colour = 'red' | 'yellow' | 'green' | 'bold';

export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

export function paint(colour: Colour, text: string): string {
  const wanted = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return wanted ? styleText(colour, text, { validateStream: false }) : text;
}

const STATE_COLOURS: Record<State, Colour> = {
  Live: 'green',
  Releasing: 'green',
  Pending: 'yellow',
  Held: 'yellow',
  Blocked: 'red',
  Stalled: 'red',
};

export function paintState(state: State): string {
  return paint(STATE_COLOURS[state], state);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Aligns the columns as kubectl does. */
export function table(rows: string[][]): string[] {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, width(row[column])), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, i) => cell + ' '.repeat((widths[i] ?? 0) - width(cell)))
      .join('   ')
      .trimEnd(),
  );
}
