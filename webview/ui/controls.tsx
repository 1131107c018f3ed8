// The only file that knows the webview toolkit, so that its successor can take its place here.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextField,
} from "@vscode/webview-ui-toolkit";
import { type ComponentChildren, h, type VNode } from "preact";

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeTextField(),
);

const element = (tag: string, props: object, ...children: ComponentChildren[]): VNode =>
  h(tag, props as Record<string, never>, ...children) as VNode;

const valueOfTarget = (event: Event): string => (event.currentTarget as HTMLInputElement).value;

/** A codicon. With no label it is decoration, which screen readers skip. */
export function Icon({ name, label, spin }: { name: string; label?: string; spin?: boolean }): VNode {
  const className = `codicon codicon-${name}${spin ? " spin" : ""}`;
  return label ? (
    <span class={className} role="img" aria-label={label} title={label} />
  ) : (
    <span class={className} aria-hidden="true" />
  );
}

interface ButtonProps {
  onClick(): void;
  children: ComponentChildren;
  icon?: string;
  /** At most one button of a view is primary. */
  primary?: boolean;
  disabled?: boolean;
  title?: string;
}

export function Button({ onClick, children, icon, primary, disabled, title }: ButtonProps): VNode {
  return element(
    "vscode-button",
    { appearance: primary ? "primary" : "secondary", disabled, title, onClick: () => disabled || onClick() },
    children,
    icon && <span slot="start" class={`codicon codicon-${icon}`} aria-hidden="true" />,
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick(): void;
  disabled?: boolean;
  /** Makes it a toggle. */
  pressed?: boolean;
}

// A native button: the toolkit's puts its label on an element with no role, which fails accessibility checks.
export function IconButton({ icon, label, onClick, disabled, pressed }: IconButtonProps): VNode {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      aria-pressed={pressed}
      title={label}
      disabled={disabled}
      onClick={() => onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}

/** An action that reads as a link, such as a count that opens its rows. With no action it is plain text. */
export function Link(props: { onClick?: () => void; title?: string; children: ComponentChildren }): VNode {
  const { onClick, title, children } = props;
  if (!onClick) return <span>{children}</span>;
  return (
    <button type="button" class="link" title={title} onClick={() => onClick()}>
      {children}
    </button>
  );
}

export function Checkbox(props: { label: string; checked: boolean; onChange(checked: boolean): void }): VNode {
  const { label, checked, onChange } = props;
  // The toolkit also fires `change` when the property is set, which is no action of the user's.
  const changed = (event: Event): void => {
    const now = (event.currentTarget as HTMLInputElement).checked;
    if (now !== checked) onChange(now);
  };
  return element("vscode-checkbox", { checked, "aria-label": label, onchange: changed }, label);
}

interface SelectProps<Value extends string> {
  /** Read by screen readers. Wrap the control in a `Field` to show it too. */
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange(value: Value): void;
}

export function Select<Value extends string>({ label, value, options, onChange }: SelectProps<Value>): VNode {
  return element(
    "vscode-dropdown",
    {
      // The toolkit loses its selection when its options change under it.
      key: options.map((option) => option.value).join("\n"),
      "aria-label": label,
      value,
      onchange: (event: Event) => valueOfTarget(event) !== value && onChange(valueOfTarget(event) as Value),
    },
    options.map((option) =>
      element("vscode-option", { value: option.value, selected: option.value === value }, option.label),
    ),
  );
}

interface TextFieldProps {
  /** Read by screen readers. Wrap the control in a `Field` to show it too. */
  label: string;
  value: string;
  placeholder?: string;
  /** The width in characters. */
  size?: number;
  icon?: string;
  /** On every key. */
  onInput?(value: string): void;
  /** On Enter, and on leaving the field after a change. */
  onCommit?(value: string): void;
}

export function TextField({ label, value, placeholder, size, icon, onInput, onCommit }: TextFieldProps): VNode {
  return element(
    "vscode-text-field",
    {
      value,
      placeholder,
      size,
      oninput: (event: Event) => onInput?.(valueOfTarget(event)),
      onchange: (event: Event) => onCommit?.(valueOfTarget(event)),
    },
    label,
    icon && <span slot="start" class={`codicon codicon-${icon}`} aria-hidden="true" />,
  );
}

/** A control with its label in front. The control carries the same label for screen readers. */
export function Field({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <span class="field">
      <span class="muted" aria-hidden="true">
        {label}
      </span>
      {children}
    </span>
  );
}

/** A few buttons, of which one is pressed. */
export function Tabs<Value extends string>({ label, value, options, onChange }: SelectProps<Value>): VNode {
  return (
    <fieldset class="tabs" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}
