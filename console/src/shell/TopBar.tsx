/** The bar at the top: sections, search, the view's state and the theme. */
import { Braces, Keyboard, Moon, Search, Sun } from "lucide-react";
import { useEffect, useState } from "react";

import { Account } from "../access/Account";
import { Button } from "../ui/Button";
import { usePath } from "./address";
import { KeysDialog, StateDialog } from "./dialogs";
import logo from "./logo.svg";
import { Palette } from "./Palette";
import { SECTIONS } from "./sections";
import { chooseTheme, useTheme } from "./theme";

export function TopBar() {
  const path = usePath();
  const other = useTheme() === "dark" ? "light" : "dark";
  const [open, setOpen] = useState<"search" | "state" | "keys" | null>(null);
  const close = () => setOpen(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const target = event.target instanceof Element ? event.target : null;
      if (target?.closest("dialog")) return;
      const isBare = !(
        event.metaKey ||
        event.ctrlKey ||
        target?.matches("input, textarea, select")
      );
      const isSearch = isBare
        ? event.key === "/"
        : event.key === "k" && (event.metaKey || event.ctrlKey);
      if (!isSearch && !(isBare && event.key === "?")) return;
      event.preventDefault();
      setOpen(isSearch ? "search" : "keys");
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <header className="top-bar">
      <a className="brand" href="/">
        <img src={logo} alt="" width={22} height={22} />
        Lineal
      </a>
      <nav aria-label="Sections">
        {SECTIONS.map(({ name, href, holds }) => (
          <a key={name} href={href} aria-current={holds.test(path) ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <button type="button" className="search-button" onClick={() => setOpen("search")}>
        <Search aria-hidden />
        <span>Search</span>
        <kbd aria-hidden>/</kbd>
      </button>
      <Button look="quiet" icon={Braces} label="View as JSON" onClick={() => setOpen("state")} />
      <Button look="quiet" icon={Keyboard} label="Keyboard" onClick={() => setOpen("keys")} />
      <Button
        look="quiet"
        icon={other === "dark" ? Moon : Sun}
        label={`Use the ${other} theme`}
        onClick={() => chooseTheme(other)}
      />
      <Account />
      {open === "search" && <Palette onClose={close} />}
      {open === "state" && <StateDialog onClose={close} />}
      {open === "keys" && <KeysDialog onClose={close} />}
    </header>
  );
}
