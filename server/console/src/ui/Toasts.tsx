// A few words that confirm an action, and go by themselves.
import { createContext, type ReactNode, useContext, useEffect, useState } from "react";
import { Icon } from "./Icon";

const SHOWN_MS = 6000;
const ToastContext = createContext((_: { text: string }) => {});

export function useToast() {
  const show = useContext(ToastContext);
  return (text: string) => show({ text });
}

export function Toasts({ children }: { children: ReactNode }) {
  const [toast, setToast] = useState<{ text: string }>();
  useEffect(() => {
    if (!toast) return;
    const timer = setTimeout(() => setToast(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <ToastContext.Provider value={setToast}>
      {children}
      <div role="status" className="toasts">
        {toast && (
          <p>
            <Icon name="check" />
            {toast.text}
          </p>
        )}
      </div>
    </ToastContext.Provider>
  );
}
