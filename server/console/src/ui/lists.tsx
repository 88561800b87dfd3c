// Fields that hold a list.
import { type ReactNode, useRef } from "react";
import { Button, TextField } from "./form";

/** A row for each item, with buttons to add and remove them. `noun` is what one item is called. */
export function ListField<Item>(props: {
  noun: string;
  items: Item[];
  blank: Item;
  least?: number;
  most: number;
  onChange: (items: Item[]) => void;
  row: (item: Item, change: (item: Item) => void, name: string) => ReactNode;
}) {
  const { noun, items, onChange } = props;
  const list = useRef<HTMLDivElement>(null);

  // The focus moves into a new row, or to the add button when a row is removed.
  function changeAndFocus(changed: Item[], selector: string) {
    onChange(changed);
    requestAnimationFrame(() => list.current?.querySelector<HTMLElement>(selector)?.focus());
  }

  return (
    <div className="list-field" ref={list}>
      {items.map((item, index) => {
        const name = `${noun} ${index + 1}`;
        const change = (changed: Item) =>
          onChange(items.map((old, i) => (i === index ? changed : old)));
        const remove = () =>
          changeAndFocus(
            items.filter((_, i) => i !== index),
            ":scope > button",
          );
        return (
          <div key={name} className="list-row">
            {props.row(item, change, name)}
            {items.length > (props.least ?? 0) && (
              <Button look="quiet" icon="cross" label={`Remove ${name}`} onClick={remove} />
            )}
          </div>
        );
      })}
      <Button
        look="quiet"
        icon="plus"
        unavailable={items.length >= props.most}
        onClick={() => changeAndFocus([...items, props.blank], ":scope > div:last-of-type input")}
      >
        Add {noun}
      </Button>
    </div>
  );
}

export type LabelRows = [key: string, value: string][];

export function LabelsField(props: {
  rows: LabelRows;
  least?: number;
  onChange: (rows: LabelRows) => void;
}) {
  return (
    <ListField<LabelRows[number]>
      noun="label"
      items={props.rows}
      blank={["", ""]}
      least={props.least}
      most={64}
      onChange={props.onChange}
      row={([key, value], change, name) => (
        <>
          <TextField
            bare
            required
            label={`Name of ${name}`}
            placeholder="such as lab"
            value={key}
            onChange={(text) => change([text, value])}
          />
          <span aria-hidden="true">=</span>
          <TextField
            bare
            label={`Value of ${name}`}
            placeholder="such as yes"
            value={value}
            onChange={(text) => change([key, text])}
          />
        </>
      )}
    />
  );
}

export function labelsFrom(rows: LabelRows): Record<string, string> {
  const labels = Object.fromEntries(rows);
  if (Object.keys(labels).length < rows.length) {
    throw new Error("Two labels have the same name. A label has one value, so remove one of them.");
  }
  return labels;
}
