// Buttons and fields, each with its label.
import { type InputHTMLAttributes, type ReactNode, useId, useRef } from "react";
import { Icon, type IconName } from "./Icon";

type Look = "primary" | "danger" | "caution" | "quiet";

/** It keeps the keyboard's focus while it is `unavailable`, which a disabled button would drop. */
export function Button(props: {
  onClick?: () => void;
  look?: Look;
  icon?: IconName;
  unavailable?: boolean;
  /** For screen readers, where the text alone does not say which one it is. */
  label?: string;
  children?: ReactNode;
}) {
  return (
    <button
      type="button"
      className={`button ${props.look ?? ""}`}
      aria-label={props.label}
      aria-disabled={props.unavailable}
      onClick={props.unavailable ? undefined : props.onClick}
    >
      {props.icon && <Icon name={props.icon} />}
      {props.children}
    </button>
  );
}

export function Submit(props: { busy: boolean; look?: Look; children: ReactNode }) {
  return (
    <button
      type="submit"
      className={`button ${props.look ?? "primary"}`}
      aria-disabled={props.busy}
    >
      {props.busy && <span className="spinner" />}
      {props.children}
    </button>
  );
}

export function FileButton(props: {
  onFiles: (files: File[]) => void;
  accept?: string;
  pick?: "files" | "folder";
  children: ReactNode;
}) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button onClick={() => input.current?.click()}>{props.children}</Button>
      <input
        ref={input}
        type="file"
        hidden
        accept={props.accept}
        multiple={props.pick === "files"}
        {...(props.pick === "folder" && { webkitdirectory: "" })}
        onChange={({ target }) => {
          props.onFiles([...(target.files ?? [])]);
          // So that the same file can be chosen again.
          target.value = "";
        }}
      />
    </>
  );
}

export function Form(props: { onSubmit: () => void; className?: string; children: ReactNode }) {
  return (
    <form
      className={props.className}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}

interface Labelled {
  label: string;
  hint?: ReactNode;
  /** The label is for screen readers only. */
  bare?: boolean;
}

function Field({
  label,
  hint,
  bare,
  control,
}: Labelled & { control: (ids: { id: string; "aria-describedby"?: string }) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={bare ? "unseen" : undefined}>
        {label}
      </label>
      {control({ id, "aria-describedby": hint ? `${id}hint` : undefined })}
      {hint && (
        <p id={`${id}hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

type TextProps = Labelled &
  Omit<InputHTMLAttributes<HTMLInputElement>, "onChange"> & { onChange: (text: string) => void };

/** The browser must not remember people's names, nor send them to a spelling service. */
export function TextField({ label, hint, bare, onChange, ...input }: TextProps) {
  return (
    <Field
      {...{ label, hint, bare }}
      control={(ids) => (
        <input
          autoComplete="off"
          spellCheck={false}
          max={input.type === "date" ? "9999-12-31" : undefined}
          {...ids}
          {...input}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    />
  );
}

export function SelectField<Value extends string>(
  props: Labelled & { value: Value; options: [Value, string][]; onChange: (value: Value) => void },
) {
  return (
    <Field
      {...props}
      control={(ids) => (
        <select
          {...ids}
          value={props.value}
          onChange={({ target }) => props.onChange(target.value as Value)}
        >
          {props.options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    />
  );
}

export function Checkbox(props: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  hint?: string;
  required?: boolean;
  children: ReactNode;
}) {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={props.checked}
        required={props.required}
        onChange={({ target }) => props.onChange(target.checked)}
      />
      <span>
        {props.children}
        {props.hint && <span className="hint">{props.hint}</span>}
      </span>
    </label>
  );
}

/** One of a few, all in view. Each option is its value, its text, and perhaps a hint. */
export function Choice<Value extends string>(props: {
  label: string;
  value: Value;
  options: [Value, string, string?][];
  onChange: (value: Value) => void;
}) {
  const name = useId();
  const hinted = props.options.some(([, , hint]) => hint);
  return (
    <fieldset>
      <legend>{props.label}</legend>
      <div className={hinted ? "choices tall" : "choices"}>
        {props.options.map(([value, text, hint]) => (
          <label key={value} className="check">
            <input
              type="radio"
              name={name}
              checked={value === props.value}
              onChange={() => props.onChange(value)}
            />
            <span>
              {text}
              {hint && <span className="hint">{hint}</span>}
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
