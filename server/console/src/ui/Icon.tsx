// Outlines on a grid of 24, each one path.
const circle = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  door: "M3 21h18M6 21V4h12v17M14.5 12v1.5",
  visitor: `${circle(10, 8, 3.5)}M3 20c.5-4 3.5-5.5 7-5.5s6.5 1.5 7 5.5M19.5 7v5M17 9.5h5`,
  people: `${circle(9, 8, 3.25)}M2.5 20c.5-4 3-5.5 6.5-5.5s6 1.5 6.5 5.5M15.5 5a3.2 3.2 0 0 1 0 6.2M18 15c2 .7 3.2 2.3 3.5 5`,
  help: "M3.5 8V3.5H8M16 3.5h4.5V8M20.5 16v4.5H16M8 20.5H3.5V16M9 9.5v1M15 9.5v1M9 14.5c1.7 1.7 4.3 1.7 6 0",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5",
  download: "M12 4v11M7.5 10.5 12 15l4.5-4.5M4 15v5h16v-5",
  chart: "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
  site: "M3 21h18M5 21V4h9v17M14 10h5v11M8.5 8h2M8.5 12h2M8.5 16h2",
  camera: `M3 7.5h4.5L9 5h6l1.5 2.5H21V19H3z${circle(12, 13, 3.25)}`,
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  key: `${circle(8, 15, 4)}M11 12l8.5-8.5M16 7l3 3`,
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5 20 20`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  plus: "M12 5v14M5 12h14",
  back: "M14 6l-6 6 6 6",
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17v.2",
  info: `${circle(12, 12, 9)}M12 11v5.5M12 7.7v.2`,
  clock: `${circle(12, 12, 9)}M12 7v5l3.5 2`,
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
