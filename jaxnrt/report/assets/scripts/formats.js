// Each kind of number is written in one way, so that it reads the same wherever it stands.
export const decimal = (number, digits = 0) => number.toLocaleString("en", { maximumFractionDigits: digits });
export const counted = (number, noun) => `${decimal(number)} ${noun}${number === 1 ? "" : "s"}`;
// A sum of shares must round as the share of the sum does, so its last bits go first.
export const percent = (share) => `${(Math.round(1e9 * share) / 1e7).toFixed(1)}%`;
export const levelPercent = (share) => `${decimal(100 * share, 2)}%`;
export const timesChance = (lift) => `${lift.toFixed(lift < 0.995 ? 2 : 1)}× chance`;

export function shortened(words, longest) {
  const letters = [...words];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("").trimEnd()}…` : words;
}
