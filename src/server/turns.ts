/** Lets only so many callers go at once, and only so many wait. */
export class Turns {
  private going = 0;
  private readonly waiting = new Set<() => void>();

  constructor(
    private readonly atOnce: number,
    private readonly longestLine: number,
  ) {}

  /** Calls `begin` now or later. Returns what gives the turn or the place back, or undefined if the line is full. */
  join(begin: () => void): (() => void) | undefined {
    if (this.waiting.size >= this.longestLine) return undefined;
    let hasTurn = false;
    const start = (): void => {
      this.waiting.delete(start);
      this.going += 1;
      hasTurn = true;
      begin();
    };
    if (this.going < this.atOnce) start();
    else this.waiting.add(start);
    return () => {
      this.waiting.delete(start);
      if (!hasTurn) return;
      hasTurn = false;
      this.going -= 1;
      const [next] = this.waiting;
      next?.();
    };
  }
}
