export { type Studio, startStudio } from "./start-studio.js";
