export { type Script, type ScriptedAnswer, ScriptedProvider } from "./scripted-provider.js";
