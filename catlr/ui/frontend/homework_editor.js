// The code editor: CodeMirror, from the modules that catlr/homework/sandbox/web.py prepares.
import { importModule } from "./loader.js";

const PACKAGES = ["state", "view", "commands", "language", "lang-python"];
const TAB_FOCUS_MS = 3_600_000;
const DEFINITION = /^def\s+(\w+)/;

/**
 * Resolve to an editor in `parent`, which calls `onChange()` after an edit, `onMove(name)` when the
 * cursor is in another function, and `onSubmit()` on Ctrl+Enter.
 */
export async function createEditor(url, parent, { text, maxLength, onChange, onMove, onSubmit }) {
  const names = [...PACKAGES.map((name) => `codemirror-${name}`), "lezer-highlight"];
  const [{ EditorState }, view, commands, language, { python }, { classHighlighter }] =
    await Promise.all(names.map((name) => importModule(`${url}/${name}.js`)));
  const { EditorView } = view;

  function findEnclosingFunction({ doc, selection }) {
    for (let number = doc.lineAt(selection.main.head).number; number > 0; number--) {
      const match = doc.line(number).text.match(DEFINITION);
      if (match) return match[1];
    }
  }

  function handleUpdate(update) {
    const isLocal = !update.transactions.some((item) => item.isUserEvent("remote"));
    if (update.docChanged && isLocal) onChange();
    if (update.selectionSet) onMove(findEnclosingFunction(update.state));
  }

  const submitKey = { key: "Mod-Enter", run: () => onSubmit() || true };
  const editor = new EditorView({
    parent,
    doc: text,
    extensions: [
      view.lineNumbers(),
      view.highlightActiveLine(),
      commands.history(),
      python(),
      language.indentUnit.of("    "),
      language.indentOnInput(),
      language.bracketMatching(),
      language.syntaxHighlighting(classHighlighter),
      view.keymap.of([
        submitKey,
        commands.indentWithTab,
        ...commands.defaultKeymap,
        ...commands.historyKeymap,
      ]),
      EditorState.changeFilter.of((transaction) => transaction.newDoc.length <= maxLength),
      // Tab passes through the editor until another key is pressed, so it is no keyboard trap.
      EditorView.domEventHandlers({
        focus: (event) => event.relatedTarget && editor.setTabFocusMode(TAB_FOCUS_MS),
        click: () => editor.setTabFocusMode(false),
      }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Your code", tabindex: "0" }),
      EditorView.updateListener.of(handleUpdate),
    ],
  });

  function showLine(number, y = "center") {
    const { from, to } = editor.state.doc.line(
      Math.min(Math.max(number, 1), editor.state.doc.lines),
    );
    editor.dispatch({ selection: { anchor: to } });
    // scrollIntoView would also scroll the page.
    editor.requestMeasure({
      read: () => editor.lineBlockAt(from).top,
      write(top) {
        editor.scrollDOM.scrollTop = top - (y === "start" ? 0 : editor.scrollDOM.clientHeight / 2);
      },
    });
  }

  return {
    getText: () => editor.state.doc.toString(),
    /** Replace the text, in a step of its own that Undo reverts. */
    setText(insert, isRemote = false) {
      editor.dispatch({
        changes: { from: 0, to: editor.state.doc.length, insert },
        selection: { anchor: 0 },
        annotations: commands.isolateHistory.of("full"),
        userEvent: isRemote ? "remote" : "replace",
        filter: false,
      });
    },
    undo: () => commands.undo(editor),
    focusLine(number) {
      showLine(number);
      editor.focus();
    },
    /** Scroll to the definition that counts, which is the last. */
    showFunction(name) {
      const lines = editor.state.doc.toString().split("\n");
      const index = lines.findLastIndex((line) => line.match(DEFINITION)?.[1] === name);
      if (index >= 0) showLine(index + 1, "start");
    },
    destroy: () => editor.destroy(),
  };
}
