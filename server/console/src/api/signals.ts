// Browsers have had these two since 2024, but Debian 12's TypeScript does not know them.
const signals = AbortSignal as unknown as {
  any(signals: AbortSignal[]): AbortSignal;
  timeout(ms: number): AbortSignal;
};

export const anySignal = (...all: (AbortSignal | undefined)[]) =>
  signals.any(all.flatMap((one) => one ?? []));
export const timeoutSignal = (ms: number) => signals.timeout(ms);
