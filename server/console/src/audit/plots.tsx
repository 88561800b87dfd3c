// Plots in plain SVG. Widths are percentages, so that text keeps its size on any screen.
import { Card, Table } from "../ui/layout";
import { number } from "../words/text";

export interface Tally {
  admitted: number;
  refused: number;
}

const TOP = 10;
const HEIGHT = 150;
const MAX_LABELS = 7;

/** A round number that is at least `value`, and whose half is whole too. */
function roundUp(value: number) {
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(value / 2, 1)));
  return step * Math.max(1, Math.ceil(value / step));
}

export function ColumnPlot(props: {
  title: string;
  unit: string;
  columns: (Tally & { label: string })[];
}) {
  const { title, columns } = props;
  const top = roundUp(Math.max(...columns.map(({ admitted, refused }) => admitted + refused)));
  const y = (value: number) => TOP + HEIGHT * (1 - value / top);
  const x = (position: number) => `${12 + (86 * position) / columns.length}%`;
  const width = `${(86 * 0.7) / columns.length}%`;
  const labelEvery = Math.ceil(columns.length / MAX_LABELS);
  const legend = (
    <p className="legend">
      <span className="admitted">Admitted</span>
      <span className="refused">Refused</span>
    </p>
  );
  return (
    <Card title={title} actions={legend}>
      <svg
        className="plot"
        height={TOP + HEIGHT + 24}
        role="img"
        aria-label={`Admissions and refusals ${title.toLowerCase()}. The table below has the numbers.`}
      >
        {[0, top / 2, top].map((value) => (
          <g key={value}>
            <line x1="12%" x2="98%" y1={y(value)} y2={y(value)} />
            <text x="10%" y={y(value) + 4} textAnchor="end">
              {value.toLocaleString("en-GB", { notation: "compact" })}
            </text>
          </g>
        ))}
        {columns.map(({ label, admitted, refused }, index) => (
          <g key={label}>
            <title>{`${label}: ${number(admitted)} admitted, ${number(refused)} refused`}</title>
            <rect
              className="refused"
              x={x(index + 0.15)}
              width={width}
              y={y(refused)}
              height={y(0) - y(refused)}
            />
            <rect
              className="admitted"
              x={x(index + 0.15)}
              width={width}
              y={y(admitted + refused)}
              height={y(0) - y(admitted)}
            />
            {index % labelEvery === 0 && (
              <text x={x(index + 0.5)} y={y(0) + 18} textAnchor="middle">
                {label}
              </text>
            )}
          </g>
        ))}
      </svg>
      <details>
        <summary>Show as a table</summary>
        <Table label={title} columns={[props.unit, "#Admitted", "#Refused"]}>
          {columns.map(({ label, admitted, refused }) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td className="number">{number(admitted)}</td>
              <td className="number">{number(refused)}</td>
            </tr>
          ))}
        </Table>
      </details>
    </Card>
  );
}

/** A stacked bar for a table's row. Screen readers skip it, since the row has the numbers. */
export function Bar({ admitted, refused, most }: Tally & { most: number }) {
  const share = (value: number) => `${(100 * value) / most}%`;
  return (
    <svg className="plot" height={12} aria-hidden="true">
      <rect className="refused" width={share(refused)} height={12} />
      <rect className="admitted" x={share(refused)} width={share(admitted)} height={12} />
    </svg>
  );
}
