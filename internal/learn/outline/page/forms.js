/**
 * Reads the fields of forms, for the outline and for a survey.
 *
 * @param {Snapshot} page
 * @param {(control: Box) => string} labelOf
 */
function createFormReader(page, labelOf) {
  const { attribute, property } = page;

  /** @type {(control: Box) => string} */
  const typeOf = (control) => (control.tag === "input" ? String(property(control, "type")) : control.tag);
  /** @type {(control: Box) => boolean} */
  const isTickBox = (control) => /^(checkbox|radio)$/.test(typeOf(control));

  const controls = page.tagged(/^(input|select|textarea)$/).filter((control) => !/^(submit|button|image|reset)$/.test(typeOf(control)));
  const owners = controls.map((control) => property(control, "form"));

  /**
   * No value is read but those that the page offers as choices.
   *
   * @param {Box} control
   * @param {Box[]} group The radio buttons of its name are found among these.
   * @returns {{value: string, label: string, chosen: boolean}[] | undefined}
   */
  function optionsOf(control, group) {
    if (control.tag === "select") {
      /** @type {HTMLOptionElement[]} */
      const enabled = Array.prototype.filter.call(page.query("option", control), (option) => !option.disabled);
      return enabled.map(({ value, text, selected }) => ({ value, label: text, chosen: selected }));
    }
    if (!isTickBox(control)) return undefined;
    const choices = typeOf(control) === "radio" ? group.filter((other) => attribute(other, "name") === attribute(control, "name")) : [control];
    return choices.map((choice) => ({ value: String(property(choice, "value")), label: labelOf(choice), chosen: property(choice, "checked") === true }));
  }

  return {
    controls,
    typeOf,
    isTickBox,

    /** @type {(form: Box) => Box[]} Without buttons. Where an app left out the form element, give what holds the fields. */
    controlsOf: (form) =>
      controls.filter((control, i) => (form.tag === "form" ? owners[i] === form.element : form.index <= control.index && control.index < form.end)),

    /**
     * @param {Box} control
     * @param {Box[]} group
     */
    describeField(control, group) {
      const type = typeOf(control);
      const label = type === "radio" ? "" : labelOf(control);
      return { name: attribute(control, "name"), type, label, required: property(control, "required") === true, options: optionsOf(control, group) };
    },
  };
}
